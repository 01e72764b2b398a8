# `original` is a name in data/raw/, which `chalklab fetch` fills from `address`. Without it, the
# function of the dataset's name in datasets.py makes the `embedded` form.

kleister:
  credit: Kleister-NDA, by Applica.ai, from contracts in SEC EDGAR.
  embedded: stand-in
  original: kleister-nda
  address: https://raw.githubusercontent.com/applicaai/kleister-nda/c2c7bf069b919bfb618b268fda2a2c079c0db316
  sha256:
    in-header.tsv: 441aaa02bedfd3f9db56596dcc364f55b7f77c9464296de8ff1e7c6efcd5b46f
    train/in.tsv.xz: f8bd7eb0f05829b470040e31164ca5735c22d758754b5fd59e272ac33a4eddd7
    train/expected.tsv: db71adab8293add4380c4c87b6025e6f660c4fed772fda902a79e3f7547b35e9
    dev-0/in.tsv.xz: 728e6b4ce5f2347a596b9ed28f04fcee07b712cc12362155e489b2fe3e26eb48
    dev-0/expected.tsv: 2ac328d80ad15688a613d78d96384dca0f13aa99fad1952012a55a31052dca34
    test-A/in.tsv.xz: 56d78e21545497fd2e0ef6d6ccfe36556a8ff8b6d080f75eb21ad0c979f0c1f8

newsgroups:
  credit: 20 Newsgroups, collected by Ken Lang and split by date by Jason Rennie.
  embedded: stand-in
  original: 20news-bydate.tar.gz
  address: https://ndownloader.figshare.com/files/5975967  # as in scikit-learn's loader
  sha256: 8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610

sport:  # to be put in place by hand
  credit: The Gonito challenge “sport-text-classification-ball”.
  embedded: stand-in
  original: sport-text-classification-ball
