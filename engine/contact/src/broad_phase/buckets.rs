/// A stable counting sort that keeps its table.
#[derive(Debug, Default)]
pub(crate) struct Buckets {
    ends: Vec<u32>,
}

impl Buckets {
    /// Fills `sorted` with `items` in the order of their keys, which are below `key_count`.
    pub(crate) fn sort<T: Copy + Default>(
        &mut self,
        items: &[T],
        sorted: &mut Vec<T>,
        key_count: usize,
        key: impl Fn(&T) -> usize,
    ) {
        self.ends.clear();
        self.ends.resize(key_count, 0);
        for item in items {
            self.ends[key(item)] += 1;
        }
        let mut total = 0;
        for end in &mut self.ends {
            total += std::mem::replace(end, total);
        }
        sorted.resize(items.len(), T::default());
        for item in items {
            let end = &mut self.ends[key(item)];
            sorted[*end as usize] = *item;
            *end += 1;
        }
    }
}
