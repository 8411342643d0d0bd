//! The derives that the types of the contract share.

/// Declares JSON objects whose members are in camel case.
#[macro_export]
macro_rules! json_objects {
    ($($object:item)+) => {
        $(
            #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
            #[serde(rename_all = "camelCase")]
            $object
        )+
    };
}

/// Declares closed sets of JSON strings, spelled in the given case.
#[macro_export]
macro_rules! json_words {
    ($case:literal: $($words:item)+) => {
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
            #[serde(rename_all = $case)]
            $words
        )+
    };
}
