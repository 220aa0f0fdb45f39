"""The trusted core. Every strong verdict comes from a checker here; see docs/trust.md."""
