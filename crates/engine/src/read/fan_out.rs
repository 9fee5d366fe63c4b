//! Many reads at once.

use futures::stream::{self, StreamExt, TryStreamExt};

/// The connection has its own limit on calls in flight; this one only bounds memory.
const WIDTH: usize = 32;

/// The results in the order of `items`, or the first error.
pub(crate) async fn fan_out<I, T, E, F>(items: impl IntoIterator<Item = I>, read: impl Fn(I) -> F) -> Result<Vec<T>, E>
where
    F: Future<Output = Result<T, E>>,
{
    let items: Vec<(usize, I)> = items.into_iter().enumerate().collect();
    let reads = stream::iter(items).map(|(index, item)| {
        let read = read(item);
        async move { Ok((index, read.await?)) }
    });
    let mut results: Vec<(usize, T)> = reads.buffer_unordered(WIDTH).try_collect().await?;
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
