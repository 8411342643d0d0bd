//! End-to-end conformance harness for agent runners.
