//! Work on threads whose result does not depend on how many there are.

use std::sync::Mutex;

/// The result of `job` for each of `items`, in order.
///
/// Callers cut their work into pieces that do not depend on the thread count, and fold the results in order.
pub fn map<Item: Send, Output: Send>(
    items: impl IntoIterator<Item = Item>,
    job: impl Fn(Item) -> Output + Sync + Send,
) -> Vec<Output> {
    const WHOLE: &str = "a job that panics ends the whole map";
    let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    for_each(slots.len(), &|index| {
        let (item, output) = &mut *slots[index].lock().expect(WHOLE);
        *output = item.take().map(&job);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().expect(WHOLE).1).collect()
}

/// Not generic, so that rayon is compiled once and not for each job.
#[inline(never)]
fn for_each(count: usize, job: &(dyn Fn(usize) + Sync)) {
    #[cfg(feature = "parallel")]
    if count > 1 && threads() > 1 {
        use rayon::prelude::*;
        // A caller stops a long job by unwinding from its progress callback, and the other threads must stop too.
        return (0..count).into_par_iter().panic_fuse().for_each(job);
    }
    (0..count).for_each(job);
}

/// How many threads [`map`] may use.
pub fn threads() -> usize {
    #[cfg(feature = "parallel")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "parallel"))]
    1
}
