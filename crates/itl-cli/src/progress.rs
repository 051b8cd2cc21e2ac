use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar of `steps` steps, or a spinner, on standard error. Only a terminal shows it, and it leaves no trace.
pub fn progress_bar(label: &str, steps: Option<u64>) -> ProgressBar {
    let (bar, template) = match steps {
        Some(steps) => (ProgressBar::new(steps), "{msg} {wide_bar} {percent:>3}% {eta} left"),
        None => (ProgressBar::new_spinner(), "{spinner} {msg} {elapsed}"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    let bar = bar.with_style(style).with_message(label.to_owned()).with_finish(ProgressFinish::AndClear);
    if steps.is_none() && !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(200));
    }
    bar
}
