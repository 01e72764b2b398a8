"""Running a notebook, and comparing its outputs and prose with those stored. It knows no model.

Running:  `rerunning` asks a `runner` for runs. Each is an `execution` in a `scratch` copy, with
          the `probe` in its kernel, while `volatile` and `timings` take out what no two runs
          share.
Judging:  `judging` runs no code. It has `failures` for errors, `comparing` for outputs, `chance`
          for those that vary, and `prose` for the Markdown. Outputs become `passages` of `tokens`.
`checking` does both for many notebooks.
"""
