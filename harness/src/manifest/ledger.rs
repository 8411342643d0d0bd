//! The names that the ledger contract leaves to each runner.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// For a runner that writes the ledger. A requirement that rests on an unmapped name is
/// `unsupported`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct LedgerMap {
    pub cursor_unit: CursorUnit,
    /// The fields that describe a process's sandbox.
    pub sandbox_fields: Vec<String>,
    /// The fields that say a process's program was really started.
    pub exec_ready_fields: Vec<String>,
    /// The `status` of an action that succeeded; by default `ok`, `success`, `succeeded` or `completed`.
    pub success: Option<String>,
    pub plan: Option<PlanMap>,
    /// The `recordType` of a denied action.
    pub denial: Option<String>,
    /// The `recordType` of a run's completion.
    pub completion: Option<String>,
    /// The `recordType` of the final answer's audit.
    pub final_answer: Option<String>,
}

/// The record that says which actions the model asked for.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanMap {
    /// The `recordType` of a plan.
    pub record_type: String,
    /// A JSON pointer to the action's id, or to a list of ids or of objects with an `actionId`.
    pub action_ids: String,
}

/// What a cursor's offset counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CursorUnit {
    #[default]
    Bytes,
    Characters,
    Utf16,
}

impl LedgerMap {
    pub fn is_success(&self, status: &str) -> bool {
        let usual = matches!(status, "ok" | "success" | "succeeded" | "completed");
        self.success.as_ref().map_or(usual, |success| success == status)
    }
}

impl CursorUnit {
    /// The text between two offsets, unless one lies past the end or inside a character.
    pub fn slice(self, text: &str, from: u64, to: u64) -> Option<&str> {
        text.get(self.byte_at(text, from)?..self.byte_at(text, to)?)
    }

    fn byte_at(self, text: &str, offset: u64) -> Option<usize> {
        let width = match self {
            Self::Bytes => return usize::try_from(offset).ok(),
            Self::Characters => |_| 1,
            Self::Utf16 => char::len_utf16,
        };
        let mut counted = 0;
        for (byte, character) in text.char_indices() {
            if counted == offset {
                return Some(byte);
            }
            counted += width(character) as u64;
        }
        (counted == offset).then_some(text.len())
    }
}

#[cfg(test)]
mod tests {
    use super::CursorUnit::{Bytes, Characters, Utf16};

    #[test]
    fn each_unit_counts_a_wide_character_its_own_way() {
        let text = "a\u{1F980}b";
        assert_eq!(Bytes.slice(text, 5, 6), Some("b"));
        assert_eq!(Characters.slice(text, 2, 3), Some("b"));
        assert_eq!(Utf16.slice(text, 3, 4), Some("b"));
        assert_eq!(Utf16.slice(text, 2, 4), None);
        assert_eq!(Bytes.slice(text, 0, 7), None);
    }
}
