//! Saved models and streams.

use crate::mixtures::*;
use itl_bss::{DualGradient, Method, Model, OnlineIca};
use serde_json::json;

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
