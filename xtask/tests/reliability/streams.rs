use crate::catalogue::STREAMS;
use crate::signals::stretches;
use crate::{is_finite_or_refused, seeded};
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_stream_gives_finite_outputs_and_can_be_resumed(stretches in stretches(2500)) {
        for (name, make) in STREAMS {
            let mut stream = make()?;
            for stretch in &stretches {
                let [first, second] = stretch.draw();
                prop_assert!(is_finite_or_refused(&stream.feed(&first, &second)), "{name}");
            }
            let refusal = stream.load(stream.save()).err();
            prop_assert!(refusal.is_none(), "{name} cannot load its own state: {refusal:?}");
        }
    }
}
