use tonic::Status;

const DEFAULT_SIZE: usize = 100;
const MAX_SIZE: usize = 1000;

/// One page of a list that is sorted by key. Its token holds the last key and not a count, so what
/// comes or goes between two calls makes no other item repeat or vanish.
pub(super) struct Page {
    list: &'static str,
    pub(super) size: usize,
    /// Empty on the first page.
    pub(super) after: String,
}

pub(super) fn size(asked: u32) -> usize {
    if asked == 0 { DEFAULT_SIZE } else { MAX_SIZE.min(asked as usize) }
}

impl Page {
    pub(super) fn of(list: &'static str, asked: u32, token: &str) -> Result<Self, Status> {
        let after = if token.is_empty() {
            Some("")
        } else {
            token.strip_prefix(list).and_then(|it| it.strip_prefix('/'))
        };
        let after = after.ok_or_else(|| {
            Status::invalid_argument(format!("the page token is not from a list of {list}"))
        })?;
        Ok(Self { list, size: size(asked), after: after.to_owned() })
    }

    /// Keeps this page of `items`, and returns the next one's token.
    pub(super) fn cut<T>(&self, items: &mut Vec<T>, key: impl Fn(&T) -> &str) -> String {
        items.retain(|it| key(it) > &*self.after);
        items.sort_by(|a, b| key(a).cmp(key(b)));
        let token = (items.len() > self.size)
            .then(|| format!("{}/{}", self.list, key(&items[self.size - 1])));
        items.truncate(self.size);
        token.unwrap_or_default()
    }
}
