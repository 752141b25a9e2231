//! A progress bar on standard error, if that is a terminal. Node prints nothing until the command is over.

/// It is cleared when it is dropped.
pub struct Progress(#[cfg(feature = "native")] indicatif::ProgressBar);

#[cfg(feature = "native")]
impl Progress {
    pub fn start(activity: &'static str) -> Progress {
        use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
        let style = ProgressStyle::with_template("{msg} [{bar:30}] {pos}/{len}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        Progress(ProgressBar::new(0).with_style(style).with_message(activity).with_finish(ProgressFinish::AndClear))
    }

    pub fn show(&self, done: usize, total: usize) {
        self.0.set_length(total as u64);
        self.0.set_position(done as u64);
    }

    pub fn advance(&self, total: usize) {
        self.0.set_length(total as u64);
        self.0.inc(1);
    }
}

#[cfg(not(feature = "native"))]
impl Progress {
    pub fn start(_: &'static str) -> Progress {
        Progress()
    }

    pub fn show(&self, _: usize, _: usize) {}
}

#[cfg(not(feature = "native"))]
impl Drop for Progress {
    fn drop(&mut self) {}
}
