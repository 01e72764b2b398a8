vars:
  - conf/pipeline.yaml

# DVC deletes an output folder before its stage runs, so all of them are in build/. The stages
# copy comparisons, figures and scores to reports/, where you may keep files of your own.
stages:
  # Hashes each stage's code, libraries and lecture files into build/code/.
  fingerprint:
    cmd: chalklab stage fingerprint
    always_changed: true
    outs: [build/code]
    meta: {chalklab_format: 4}  # a later Chalklab asks for `chalklab upgrade`

  compose:
    cmd: chalklab stage compose
    deps: [conf, build/code/compose]
    outs: [build/composed.yaml]

  # Puts params.yaml on top of Hydra's config, and checks it. Each later stage gets its own part.
  configure:
    cmd: chalklab stage configure
    deps: [conf, params.yaml, data, build/composed.yaml, build/code/configure]
    outs:
      - build/config
      - reports/settings.json: {cache: false}

  prepare:
    foreach: ${datasets}
    do:
      cmd: chalklab stage prepare ${item}
      deps:
        - data
        - build/config/data/${item}.json
        - build/code/prepare
      outs:
        - build/data/${item}.parquet: {persist: true}  # a pulled copy outlives a missing raw file

  train:
    foreach: ${experiments}
    do:
      cmd: chalklab stage train ${key}
      deps:
        - build/data/${item.dataset}.parquet
        - build/config/experiments/${key}.yaml
        - build/code/train
      outs:
        - build/models/${item.chapter}/${key}

  # Scores a chapter's models and runs its lecture's code, or runs its notebook.
  evaluate:
    foreach: ${chapters}
    do:
      cmd: chalklab stage evaluate ${item}
      deps:
        - data
        - build/models/${item}
        - build/config/chapters/${item}.yaml
        - build/code/evaluate
        - build/code/chapters/${item}  # the lecture's folder, without its prose
      outs:
        - build/results/${item}

  compare:
    foreach: ${comparisons}
    do:
      cmd: chalklab stage compare ${item}
      deps:
        - build/data/${item}.parquet
        - build/config/comparisons/${item}.yaml
        - build/code/compare
      outs:
        - build/results/comparisons/${item}

  plot:
    cmd: chalklab stage plot
    deps: [build/results, build/config/pipeline.json, build/config/theme.json, build/code/plot]
    outs:
      - build/figures: {persist: true}  # only the figures that changed are drawn again
      - build/scores
      - reports/cost.csv
      - reports/metrics.json: {cache: false}

  # Judges the claims. One that fails is marked in the book, and stops the pipeline at its end.
  check:
    cmd: chalklab stage check
    deps: [build/results, build/config/pipeline.json, build/code/check]
    outs:
      - build/claims.json
      - build/claims.txt
      - reports/claims.json: {cache: false}

  book:
    cmd: chalklab stage book
    deps:
      - data  # students get the files that a notebook reads
      - build/results
      - build/config/pipeline.json
      - build/code/book
      - build/figures
      - build/claims.json
    outs:
      - build/site
      - build/formulas.json: {persist: true}  # only the formulas that changed are drawn again
      - build/links.json  # the notebooks' dead links
      # These two persist, so that a mistake in a lecture leaves the last good pages.
      - reports/index.html: {persist: true}
      - reports/slides.html: {persist: true}

  # Adds to reports/ and to MLflow whatever they lack, then sums up. Fails if a claim did.
  publish:
    cmd: chalklab stage publish
    always_changed: true
    deps: [build/claims.txt, reports/index.html]

params:
  - params.yaml
  - reports/settings.json

metrics:
  - reports/scores  # a row for each run; reports/metrics.json has every score

plots:
  - Cost by update:
      template: conf/cost_plot.json
      x: update
      y: {reports/cost.csv: cost}
  - build/figures/runs
