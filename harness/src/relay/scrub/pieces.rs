//! Cuts a reply into the pieces that a reader might join. It reads JSON and server-sent events by
//! their tokens alone, so that a reply which is malformed, or of a shape not yet known, is cut too.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// An event's field name, a string, a bracket, or a bare word.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?mR)^(?:data|event|id|retry)?:|"(?:[^"\\\r\n]|\\.)*"?|[{}\[\]]|[^\s"{}\[\]:,]+"#)
        .expect("the pattern is valid")
});
/// Their values tell one stream of deltas from another.
const ADDRESSES: [&str; 7] =
    ["index", "output_index", "content_index", "summary_index", "item_id", "type", "thought"];
/// Their values are the protocol's own words and ids, which stand between the pieces of a text.
const LABELS: [&str; 14] = [
    "id",
    "item_id",
    "responseId",
    "type",
    "event:",
    "object",
    "role",
    "status",
    "model",
    "modelVersion",
    "system_fingerprint",
    "service_tier",
    "finish_reason",
    "obfuscation",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// What the model or the provider says.
    Text,
    /// The name of a field, or one of the protocol's own words.
    Label,
    /// A JSON number, `true`, `false` or `null`.
    Atom,
}

pub(super) struct Piece<'a> {
    /// Without its quotes, and with its escapes.
    pub range: Range<usize>,
    pub kind: Kind,
    /// The field whose value it is.
    pub field: &'a str,
    /// The same for pieces in objects that have the same address.
    pub stream: u64,
}

/// A JSON object or array.
#[derive(Default)]
struct Container<'a> {
    parent: usize,
    field: &'a str,
    address: DefaultHasher,
}

pub(super) fn pieces(body: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut containers) = (Vec::new(), vec![Container::default()]);
    let (mut open, mut field) = (0, "");
    for token in TOKEN.find_iter(body) {
        let text = token.as_str();
        match text {
            "{" | "[" => {
                containers.push(Container { parent: open, field, ..Container::default() });
                open = containers.len() - 1;
                continue;
            }
            "}" | "]" => {
                Container { parent: open, field, .. } = containers[open];
                continue;
            }
            ":" | "data:" | "event:" | "id:" | "retry:" => {
                field = if open == 0 { text } else { field };
                continue;
            }
            _ => {}
        }
        let quoted = text.strip_prefix('"').map(|rest| rest.strip_suffix('"').unwrap_or(rest));
        let start = token.start() + usize::from(quoted.is_some());
        let range = start..start + quoted.unwrap_or(text).len();
        if let Some(name) = quoted.filter(|_| body[token.end()..].trim_start().starts_with(':')) {
            pieces.push((open, Piece { range, kind: Kind::Label, field: "", stream: 0 }));
            field = name;
            continue;
        }
        let is_atom = || text.parse::<f64>().is_ok() || ["true", "false", "null"].contains(&text);
        let kind = match open {
            1.. if is_atom() => Kind::Atom,
            _ if LABELS.contains(&field) => Kind::Label,
            _ => Kind::Text,
        };
        if open > 0 && ADDRESSES.contains(&field) {
            text.hash(&mut containers[open].address);
        }
        pieces.push((open, Piece { range, kind, field, stream: 0 }));
    }

    // An address may follow the text that it places, so it is known only now.
    let mut streams: Vec<u64> = Vec::new();
    for Container { parent, field, mut address } in containers {
        (streams.get(parent), field).hash(&mut address);
        streams.push(address.finish());
    }
    pieces.into_iter().map(|(open, piece)| Piece { stream: streams[open], ..piece }).collect()
}

/// Each way in which the pieces might be read together, in their order.
pub(super) fn readings<'a>(pieces: &'a [Piece<'a>]) -> impl Iterator<Item = Vec<&'a Piece<'a>>> {
    let mut joined: HashMap<_, Vec<_>> = HashMap::new();
    for piece in pieces.iter().filter(|piece| piece.kind != Kind::Atom) {
        for stream in [None, Some(piece.stream)] {
            joined.entry((piece.field, stream)).or_default().push(piece);
        }
    }
    let texts = pieces.iter().filter(|piece| piece.kind == Kind::Text).collect();
    joined.into_values().chain([texts]).chain(pieces.iter().map(|piece| vec![piece]))
}
