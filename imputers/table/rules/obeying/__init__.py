"""Making any method's fills obey a schema's rules. `RuleSet` is the way in."""
