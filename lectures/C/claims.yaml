source: Class 6 of “Ekstrakcja informacji”, by Jakub Pokrywka (Adam Mickiewicz University, 2021).

# The settings under which the lecture worked, by run. If one is changed, the claims on that run are
# not checked, and an erratum is worked out under these all the same.
settings:
  kleister_mentions:
    <<: &corpus {data.skip_rows: 0, data.extra_rows: [], data.positive: null}
    data.source.builtin: kleister
    data.source.label_key: jurisdiction
  newsgroups_naive_bayes.lecture:
    <<: *corpus
    data.source.builtin: newsgroups
    data.source.encoding: null
    text.tokens: lecture
    text.strip: false
    text.min_documents: 1
    text.max_words: null
    model._target_: chalklab.models.TextNaiveBayes
    model.variant: presence
    model.alpha: 0
  sport_naive_bayes: {}
  newsgroups_naive_bayes: {}
  newsgroups_naive_bayes.stripped: {}
  newsgroups_naive_bayes.corrected: {}
  newsgroups_naive_bayes.corrected_stripped: {}
  newsgroups_least_squares: {}
  newsgroups_least_squares.stripped: {}

claims:
  kleister.train_size:
    what: training contracts
    value: 254
    run: kleister_mentions
  kleister.train_has_none:
    what: whether a training contract lacks a jurisdiction
    value: false
    run: kleister_mentions
  kleister.classes:
    what: distinct jurisdictions in training
    value: 31
    run: kleister_mentions
  kleister.counts:
    what: training contracts per jurisdiction
    value:
      New_York: 43
      Delaware: 39
      California: 32
      Massachusetts: 15
      Texas: 13
      Illinois: 10
      Oregon: 9
      Florida: 9
      Pennsylvania: 9
      Missouri: 9
      Ohio: 8
      New_Jersey: 7
      Georgia: 6
      Indiana: 5
      Nevada: 5
      Colorado: 4
      Virginia: 4
      Washington: 4
      Michigan: 3
      Minnesota: 3
      Connecticut: 2
      Wisconsin: 2
      Maine: 2
      North_Carolina: 2
      Kansas: 2
      Utah: 2
      Iowa: 1
      Idaho: 1
      South_Dakota: 1
      South_Carolina: 1
      Rhode_Island: 1
    run: kleister_mentions
  kleister.majority:
    what: most frequent jurisdiction
    value: New_York
    run: kleister_mentions
  kleister.baseline_accuracy:
    what: majority baseline on dev-0
    value: 0.14457831325301204
    abs_tol: 1e-12
    run: kleister_mentions
  newsgroups.tokens:
    what: distinct tokens of training document rec.autos/102994
    value: 90
    run: newsgroups_naive_bayes.lecture
    ignore: [text.min_documents, text.max_words, model.variant, model.alpha]
  newsgroups.guns_documents:
    what: training documents in talk.politics.guns
    value: 546
    run: newsgroups_naive_bayes.lecture
    ignore: [text, model.variant, model.alpha]
  newsgroups.guns_with_gun:
    what: those of them that contain "gun"
    value: 253
    run: newsgroups_naive_bayes.lecture
    ignore: [model.alpha]
  newsgroups.likelihood:
    what: P(gun | talk.politics.guns)
    value: 0.4633699633699634
    abs_tol: 1e-12
    run: newsgroups_naive_bayes.lecture
  newsgroups.prior:
    what: P(talk.politics.guns)
    value: 0.048258794414000356
    abs_tol: 1e-12
    run: newsgroups_naive_bayes.lecture
    ignore: [text, model.variant, model.alpha]
  newsgroups.evidence:
    what: P(gun)
    value: 0.03270284603146544
    abs_tol: 1e-12
    run: newsgroups_naive_bayes.lecture
  newsgroups.posterior:
    what: P(talk.politics.guns | gun)
    value: 0.6837837837837839
    abs_tol: 1e-12
    run: newsgroups_naive_bayes.lecture
  newsgroups.gun_table:
    what: P(group | gun) for every group
    value:
      alt.atheism: 0.01622
      comp.graphics: 0.0
      comp.os.ms-windows.misc: 0.00541
      comp.sys.ibm.pc.hardware: 0.01892
      comp.sys.mac.hardware: 0.0027
      comp.windows.x: 0.0
      misc.forsale: 0.01351
      rec.autos: 0.04054
      rec.motorcycles: 0.01892
      rec.sport.baseball: 0.0027
      rec.sport.hockey: 0.00541
      sci.crypt: 0.03784
      sci.electronics: 0.02973
      sci.med: 0.00541
      sci.space: 0.01622
      soc.religion.christian: 0.0027
      talk.politics.guns: 0.68378
      talk.politics.mideast: 0.04595
      talk.politics.misc: 0.03784
      talk.religion.misc: 0.01622
    abs_tol: 5e-6
    run: newsgroups_naive_bayes.lecture
  newsgroups.god_table:
    what: P(group | god) for every group
    value:
      alt.atheism: 0.20874
      comp.graphics: 0.0085
      comp.os.ms-windows.misc: 0.00364
      comp.sys.ibm.pc.hardware: 0.0085
      comp.sys.mac.hardware: 0.00243
      comp.windows.x: 0.00485
      misc.forsale: 0.00607
      rec.autos: 0.01092
      rec.motorcycles: 0.02063
      rec.sport.baseball: 0.01456
      rec.sport.hockey: 0.01092
      sci.crypt: 0.00485
      sci.electronics: 0.00364
      sci.med: 0.00364
      sci.space: 0.01092
      soc.religion.christian: 0.41748
      talk.politics.guns: 0.03398
      talk.politics.mideast: 0.02791
      talk.politics.misc: 0.02549
      talk.religion.misc: 0.17233
    abs_tol: 5e-6
    run: newsgroups_naive_bayes.lecture
