//! `{{name}}` placeholders. Each is replaced once, so a value never becomes syntax.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{ *([\w-]+) *(?:\| *(\w+) *)?\}\}").expect("the pattern is valid")
});

/// The variables that carry a scenario's timeout.
pub(super) const TIMEOUTS: [&str; 2] = ["timeout_ms", "timeout_s"];

pub(super) const FORMS: [&str; 3] = ["number", "shell", "json"];

/// Text with `{{name}}` placeholders. `{{name|shell}}` quotes for a shell, `{{name|json}}` writes
/// JSON, and `{{name|number}}` makes a number of text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Template(pub String);

#[derive(Debug, thiserror::Error)]
pub enum TemplateError {
    #[error("`{{{{{0}}}}}` has no value at this point")]
    Unset(String),
    #[error("`{name}` is {value}, which cannot be written as `{form}`")]
    Form { name: String, value: Value, form: String },
    #[error("it cannot be written as TOML: {0}")]
    Toml(#[from] toml::ser::Error),
}

/// The name and form of each placeholder in `text`.
pub(super) fn placeholders(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    PLACEHOLDER.captures_iter(text).map(|found| parts(&found))
}

fn parts<'a>(found: &Captures<'a>) -> (&'a str, Option<&'a str>) {
    (found.get(1).map_or("", |name| name.as_str()), found.get(2).map(|form| form.as_str()))
}

/// The placeholder that `text` consists of, if it is nothing more.
fn sole_placeholder(text: &str) -> Option<(&str, Option<&str>)> {
    PLACEHOLDER.captures(text).filter(|found| found[0].len() == text.len()).map(|f| parts(&f))
}

/// Whether any template within `part` of a manifest uses one of `names`.
pub fn mentions(part: &impl Serialize, names: &[&str]) -> bool {
    let text = serde_json::to_string(part).expect("a manifest is plain data");
    placeholders(&text).any(|(name, _)| names.contains(&name))
}

#[derive(Clone, Debug, Default)]
pub struct Variables(BTreeMap<String, Value>);

impl Variables {
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.to_owned(), value.into());
    }

    pub fn unset(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn set_path(&mut self, name: &str, path: &Path) {
        self.set(name, path.to_string_lossy());
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.set(name, value);
        self
    }

    #[must_use]
    pub fn overlaid(&self, other: &Self) -> Self {
        Self(self.0.clone().into_iter().chain(other.0.clone()).collect())
    }

    /// For tool calls in a scenario that sets no timeout: the runner's own default then holds.
    #[must_use]
    pub fn without_timeout(self) -> Self {
        TIMEOUTS.iter().fold(self, |variables, name| variables.with(name, Value::Null))
    }

    pub fn text(&self, template: &Template) -> Result<String, TemplateError> {
        self.fill(&template.0)
    }

    /// A command line. A list that stands alone in an argument becomes one argument per item.
    pub fn arguments(&self, templates: &[Template]) -> Result<Vec<String>, TemplateError> {
        let mut arguments = Vec::new();
        for template in templates {
            match self.typed(&template.0)? {
                Value::Array(items) => arguments.extend(items.iter().map(plain)),
                value => arguments.push(plain(&value)),
            }
        }
        Ok(arguments)
    }

    /// Fills every string in `template`. A placeholder that stands alone keeps its value's type,
    /// and a member whose value is null is left out.
    pub fn json(&self, template: &Value) -> Result<Value, TemplateError> {
        Ok(match template {
            Value::String(text) => self.typed(text)?,
            Value::Array(items) => {
                items.iter().map(|item| self.json(item)).collect::<Result<_, _>>()?
            }
            Value::Object(members) => {
                let mut filled = serde_json::Map::new();
                for (key, member) in members {
                    filled.insert(self.fill(key)?, self.json(member)?);
                }
                filled.retain(|_, member| !member.is_null());
                Value::Object(filled)
            }
            other => other.clone(),
        })
    }

    fn typed(&self, text: &str) -> Result<Value, TemplateError> {
        match sole_placeholder(text) {
            Some((name, form)) => self.value(name, form),
            None => self.fill(text).map(Value::String),
        }
    }

    fn fill(&self, text: &str) -> Result<String, TemplateError> {
        let mut failure = None;
        let filled = PLACEHOLDER.replace_all(text, |found: &Captures| {
            let (name, form) = parts(found);
            let value = self.value(name, form).map_err(|error| failure = Some(error));
            value.as_ref().map(plain).unwrap_or_default()
        });
        failure.map_or(Ok(filled.into_owned()), Err)
    }

    fn value(&self, name: &str, form: Option<&str>) -> Result<Value, TemplateError> {
        let value = self.0.get(name).ok_or_else(|| TemplateError::Unset(name.to_owned()))?;
        let written = match form {
            None => Some(value.clone()),
            Some("number") => plain(value).parse().ok().map(Value::Number),
            Some("json") => Some(value.to_string().into()),
            Some("shell") => {
                let words = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                let words: Vec<String> = words.iter().map(plain).collect();
                shlex::try_join(words.iter().map(String::as_str)).ok().map(Value::String)
            }
            Some(_) => None,
        };
        written.ok_or_else(|| TemplateError::Form {
            name: name.to_owned(),
            value: value.clone(),
            form: form.unwrap_or_default().to_owned(),
        })
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lone_placeholder_keeps_its_type_and_a_null_drops_its_member() {
        let variables = Variables::default().with("argv", ["a", "b c"]).with("id", "41");
        let template = json!({"argv": "{{argv}}", "id": "{{id|number}}", "t": "{{timeout_ms}}"});
        let filled = variables.clone().without_timeout().json(&template).unwrap();
        assert_eq!(filled, json!({"argv": ["a", "b c"], "id": 41}));
        let spliced = variables.arguments(&[Template("--".into()), Template("{{argv}}".into())]);
        assert_eq!(spliced.unwrap(), ["--", "a", "b c"]);
    }

    #[test]
    fn an_unset_variable_is_named() {
        let error = Variables::default().text(&Template("x {{session}}".into())).unwrap_err();
        assert_eq!(error.to_string(), "`{{session}}` has no value at this point");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_value_arrives_as_text_in_every_form(value in r#"([ -~\n\té日]|\{\{other\}\}|\$\(x\))*"#) {
            let variables = Variables::default().with("value", value.clone()).with("other", "!");
            let text = |template: &str| variables.text(&Template(template.into())).unwrap();
            prop_assert_eq!(text("<{{value}}>"), format!("<{value}>"));
            let words = shlex::split(&text("echo {{value|shell}} end")).unwrap();
            prop_assert_eq!(words, ["echo", &value, "end"]);
            let document: Value = serde_json::from_str(&text("[{{value|json}}]")).unwrap();
            prop_assert_eq!(document, json!([value]));
            let file = crate::manifest::SeedFile::Toml(json!({"key": "{{value}}"}));
            let table: toml::Table = file.render(&variables).unwrap().parse().unwrap();
            prop_assert_eq!(table["key"].as_str(), Some(value.as_str()));
        }
    }
}
