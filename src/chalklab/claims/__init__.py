"""When a printed number and a computed one agree: one rule, for claims.yaml and for notebooks.

`agreement` is the rule, and `statuses` names its outcomes. `published` reads a claims.yaml, and
`verdicts` compares it with what was computed.
"""
