//! Saved models and streams.

use crate::bad_input::{assert_sound, seeded};
use crate::mixtures::*;
use itl_bss::{DualGradient, Method, Model, OnlineIca};
use proptest::prelude::*;
use serde_json::{Value, json};

const MODEL: &str = include_str!("model-format-1.json");
const STREAM: &str = include_str!("stream-format-1.json");

#[test]
fn files_of_format_1_open() {
    let model: Model<f32> = serde_json::from_str(MODEL).unwrap();
    assert_eq!(model.transform(&signals(&[vec![4.0], vec![1.0]])).unwrap().to_interleaved(), [1.0, 2.0]);
    let (mut stream, mut outputs): (OnlineIca<DualGradient>, _) = (serde_json::from_str(STREAM).unwrap(), [0.0; 2]);
    stream.step(&[1.0, 0.0], &mut outputs).unwrap();
    assert_eq!(outputs, [0.8, -0.6]);
    assert!(serde_json::from_str::<Model<f32>>(&MODEL.replace(r#""format": 1"#, r#""format": 2"#)).is_err());
}

#[test]
fn what_is_saved_comes_back() {
    let model = fit(Method::Entropy, &three_channels());
    assert_eq!(serde_json::from_value::<Model<f64>>(json!(model)).unwrap(), model);

    let (frames, mut outputs) = (signals(&three_channels()).to_interleaved(), vec![0.0; 6000]);
    let mut stream = OnlineIca::new(3, DualGradient::default()).unwrap();
    stream.process(&frames, &mut outputs).unwrap();
    let mut loaded: OnlineIca<DualGradient> = serde_json::from_value(json!(stream)).unwrap();
    for stream in [&mut stream, &mut loaded] {
        stream.process(&frames, &mut outputs).unwrap();
    }
    assert_eq!(stream.matrix(), loaded.matrix());
}

/// Replaces the value that `path` leads to.
fn mutate(value: &mut Value, path: &[usize], replacement: Value) {
    let mut children: Vec<&mut Value> = match (path, &mut *value) {
        ([_, ..], Value::Array(items)) => items.iter_mut().collect(),
        ([_, ..], Value::Object(fields)) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    match children.len() {
        0 => *value = replacement,
        count => mutate(children.swap_remove(path[0] % count), &path[1..], replacement),
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_damaged_file_is_refused_or_harmless(
        path in prop::collection::vec(0..100usize, 1..4),
        replacement in prop::sample::select(vec![
            json!(0), json!(-1), json!(7), json!(1e300), json!(u64::MAX), json!([]), json!([9]), json!([[]]), json!([[1, 2]]),
        ]),
    ) {
        let [model, stream] = [MODEL, STREAM].map(|text| {
            let mut value = serde_json::from_str(text).unwrap();
            mutate(&mut value, &path, replacement.clone());
            value
        });
        if let Ok(model) = serde_json::from_value::<Model<f64>>(model) {
            assert_sound(Ok(model), &signals(&three_channels()[..2]));
        }
        if let Ok(mut stream) = serde_json::from_value::<OnlineIca<DualGradient>>(stream) {
            let mut outputs = [0.0f32; 4];
            let _ = stream.process(&[1.0, 2.0, -1.0, 0.5], &mut outputs);
            stream.reset();
            assert!(outputs.iter().all(|value| value.is_finite()));
        }
    }
}
