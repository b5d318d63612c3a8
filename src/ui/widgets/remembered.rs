use egui::{Id, Ui};

/// What `compute` gives, which is too slow for every frame. It is called again only when `key` changes.
pub fn remembered<K, V>(ui: &Ui, name: &str, key: &K, compute: impl FnOnce() -> V) -> V
where
    K: Clone + PartialEq + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    let id = Id::unique(name);
    let kept = ui.data(|data| data.get_temp::<(K, V)>(id)).filter(|(earlier, _)| earlier == key);
    kept.map(|(_, value)| value).unwrap_or_else(|| {
        let value = compute();
        ui.data_mut(|data| data.insert_temp(id, (key.clone(), value.clone())));
        value
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_computes_once_for_each_change_of_the_key() {
        let mut computed = Vec::new();
        egui::__run_test_ui(|ui| {
            computed.clear();
            for key in [1, 1, 2, 2, 1] {
                let compute = || {
                    computed.push(key);
                    10 * key
                };
                assert_eq!(remembered(ui, "tenfold", &key, compute), 10 * key);
            }
        });
        assert_eq!(computed, [1, 2, 1]);
    }
}
