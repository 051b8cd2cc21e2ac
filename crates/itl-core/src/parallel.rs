//! Work on threads whose result does not depend on how many there are.

#[cfg(feature = "parallel")]
use rayon::prelude::*;

/// The result of `job` for each of `items`, in order.
///
/// Callers cut their work into pieces that do not depend on the thread count, and fold the results in order.
pub fn map<Item: Send, Output: Send>(
    items: impl IntoIterator<Item = Item>,
    job: impl Fn(Item) -> Output + Sync + Send,
) -> Vec<Output> {
    let items: Vec<Item> = items.into_iter().collect();
    #[cfg(feature = "parallel")]
    if items.len() > 1 && threads() > 1 {
        return items.into_par_iter().map(job).collect();
    }
    items.into_iter().map(job).collect()
}

/// How many threads [`map`] may use.
pub fn threads() -> usize {
    #[cfg(feature = "parallel")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "parallel"))]
    1
}
