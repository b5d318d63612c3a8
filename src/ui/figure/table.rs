//! A figure's numbers.

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug)]
pub struct Row {
    #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, reason = "only the page has tables"))]
    pub name: String,
    /// One for each column.
    pub values: Vec<Option<f64>>,
}

impl Table {
    /// Adds a row, and any column that is new.
    pub fn push<'a>(&mut self, name: String, cells: impl IntoIterator<Item = (&'a str, f64)>) {
        let mut values = vec![None; self.columns.len()];
        for (column, value) in cells {
            match self.columns.iter().position(|known| known == column) {
                Some(index) => values[index] = Some(value),
                None => {
                    self.columns.push(column.into());
                    values.push(Some(value));
                    self.rows.iter_mut().for_each(|row| row.values.push(None));
                }
            }
        }
        self.rows.push(Row { name, values });
    }
}
