"""What a transport answer may be off by. docs/transport.md gives each rule and its reason.

Nothing here is trusted: a certificate holds the numbers that were chosen. The search and the migration
share these rules. Floats are per unit of mass, and a tolerance leaves as a short decimal in the user's units.
"""
