//! The machinery of runcert: cells, the scripted model, manifests, evidence, verdicts and reports.
