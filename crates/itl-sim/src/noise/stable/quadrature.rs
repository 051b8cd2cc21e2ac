//! Adaptive Gauss-Kronrod quadrature, with 10 and 21 points.

/// The positive nodes on [-1, 1], each with its Kronrod and its Gauss weight.
const NODES: [(f64, f64, f64); 10] = [
    (0.9956571630258081, 0.011694638867371874, 0.0),
    (0.9739065285171717, 0.032558162307964725, 0.06667134430868814),
    (0.9301574913557082, 0.054755896574351995, 0.0),
    (0.8650633666889845, 0.07503967481091996, 0.1494513491505806),
    (0.7808177265864169, 0.0931254545836976, 0.0),
    (0.6794095682990244, 0.10938715880229764, 0.21908636251598204),
    (0.5627571346686047, 0.12349197626206584, 0.0),
    (0.4333953941292472, 0.13470921731147334, 0.26926671930999635),
    (0.2943928627014602, 0.14277593857706009, 0.0),
    (0.14887433898163122, 0.14773910490133849, 0.29552422471475287),
];
const CENTRE_WEIGHT: f64 = 0.1494455540029169;
/// Bounds the work on an integrand whose rounding noise exceeds the tolerance.
const MOST_HALVINGS: u32 = 10;

/// The points of a rule, in whole vectors: the pairs of nodes, and then copies of the centre.
pub const POINTS: usize = 24;

/// Replaces each point by a function's value there.
pub type Integrand<'a> = dyn Fn(&mut [f64; POINTS]) + 'a;

/// The integral of a positive function between two `ends`, in either order, as a part of a sum that has reached `rest`.
///
/// The interval is halved until the two rules differ by `tolerance` of the whole. The result is far better than that.
pub fn integrate(function: &Integrand, ends: [f64; 2], rest: f64, tolerance: f64) -> f64 {
    refine(function, ends, rest, tolerance, MOST_HALVINGS)
}

fn refine(function: &Integrand, [from, to]: [f64; 2], rest: f64, tolerance: f64, halvings: u32) -> f64 {
    let (centre, radius) = ((from + to) / 2.0, (to - from).abs() / 2.0);
    let mut values = [centre; POINTS];
    for (pair, (node, ..)) in values.as_chunks_mut().0.iter_mut().zip(NODES) {
        *pair = [centre - radius * node, centre + radius * node];
    }
    function(&mut values);
    let (mut kronrod, mut gauss) = (CENTRE_WEIGHT * radius * values[POINTS - 1], 0.0);
    for ([left, right], (_, kronrod_weight, gauss_weight)) in values.as_chunks().0.iter().zip(NODES) {
        let pair = radius * (left + right);
        kronrod += kronrod_weight * pair;
        gauss += gauss_weight * pair;
    }
    if halvings > 0 && (kronrod - gauss).abs() > tolerance * (rest + kronrod) {
        let first = refine(function, [from, centre], rest + kronrod / 2.0, tolerance, halvings - 1);
        return first + refine(function, [centre, to], rest + first, tolerance, halvings - 1);
    }
    kronrod
}
