//! Work that several sets of a run may ask for at once, and that is done once.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::{Mutex, OnceCell};

pub(crate) struct OnceEach<K, V>(Mutex<BTreeMap<K, Arc<OnceCell<V>>>>);

impl<K, V> Default for OnceEach<K, V> {
    fn default() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }
}

impl<K: Ord, V: Clone> OnceEach<K, V> {
    /// An error is not kept, so the next to ask tries again.
    pub async fn get<E>(&self, key: K, work: impl Future<Output = Result<V, E>>) -> Result<V, E> {
        let slot = self.0.lock().await.entry(key).or_default().clone();
        slot.get_or_try_init(|| work).await.cloned()
    }
}
