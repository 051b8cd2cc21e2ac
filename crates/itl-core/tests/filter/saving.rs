use crate::*;
use itl_core::filter::Mcc;

type Saved = Filter<Complex64, Mcc>;

fn trained(update: (Update, f64)) -> Saved {
    let (input, mut filter) = (noise(700, 1), fir(3, update, Mcc::new(2.0).unwrap()));
    outputs(&mut filter, &input, &noise(700, 2));
    filter
}

#[test]
fn a_resumed_filter_gives_the_same_outputs() {
    let (input, targets) = (noise(900, 3), noise(900, 4));
    for update in UPDATES {
        let mut filter = trained(update);
        let mut resumed: Saved = serde_json::from_str(&serde_json::to_string(&filter).unwrap()).unwrap();
        assert_eq!(outputs(&mut resumed, &input, &targets), outputs(&mut filter, &input, &targets));
    }
}
