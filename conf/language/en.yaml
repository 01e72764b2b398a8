# The pages' own words. For another language, copy this file to its code, such as de.yaml,
# translate the texts, and set `language: de` in conf/pipeline.yaml. A missing key stays English.
#
# A field such as {title} is filled in, and `backticks` mark code. A text with {count} may have
# plural forms: zero, one, two, few, many and other, as Unicode's CLDR has them for the language.

contents: Contents
skip: Skip to the content
read: Read
slides: Slides
notebook: Notebook
notebook_with_files: Notebook with its files
lecture: Lecture
references: References
credit: Credit
results: Results
table: Table
and: and
no_lecture: There is no lecture yet. `chalklab new NAME` adds one.

# Slides
slides_of: "{title}: slides"
slides_need_script: The slides need JavaScript. The book does not.
topics: Topics
previous_slide: Previous slide
next_slide: Next slide
keys: "Space or a clicker: next · ← →: past a control's frames · a number, then Enter: that slide · T: topics · O: overview · S: presenter's view · F: full screen · B: blank"
lines_left_out:
  one: … {count} more line in the book …
  other: … {count} more lines in the book …

# Notebooks
cell: Cell {number}
code: Code
output: Output
output_picture: A picture that the cell drew
interactive_output: This output is interactive. Open the notebook to see it.
code_prompt: YOUR CODE HERE
text_prompt: YOUR ANSWER HERE

# What was checked
claims_held:
  one: "{count} claim was checked and holds."
  other: "{count} claims were checked and hold."
claims_differing:
  one: "{count} claim is known to differ from our value."
  other: "{count} claims are known to differ from our values."
claims_unchecked:
  one: "{count} claim was not checked."
  other: "{count} claims were not checked."
claims_failed:
  one: "{count} claim failed."
  other: "{count} claims failed."
nothing_else_checked: No other number here has been checked.
nothing_checked: No number here has been checked against a source.
part_of: "{part} of {whole}"
facts_reproduced: claims reproduced
facts_consistent: random ones, consistent with our replications
facts_not_reproduced: known to differ
facts_not_checked: not checked
facts_failed: failed
unchecked_because:
  one: "{count} is not checked: {reason}."
  other: "{count} are not checked: {reason}."
fetch_originals: "Download the original data and run the pipeline again:"
see_claims: See the claims.

# Claims
claims: Claims
claim: Claim
status: Status
published: Published
computed: Computed
claims_caption: Each published value beside ours.
about_reproduced: A value is reproduced when ours matches it to the digits that were printed, or within the tolerance that its `claims.yaml` gives.
about_consistent: A value from unseeded random data is consistent when it lies inside the central range of our own replications.
about_not_reproduced: One that is not reproduced is known to differ, and the pipeline checks our own value in its place.
about_notebooks: A notebook's claims are the outputs that were saved in it. The notebook was run again, and the numbers in each output were compared with the saved ones. The pages show the new outputs.
values:
  one: "{count} value"
  other: "{count} values"
replications: "replications: {low} to {high}"
difference: "Saved: `{stored}`. Now: `{today}`."
stale_number: The text has `{stored}`. The code gives `{today}`.
status_reproduced: reproduced
status_consistent: consistent
status_not_reproduced: not reproduced
status_not_checked: not checked
status_failed: failed
status_changed: changed
status_error: error
status_blocked: blocked
status_stale: stale
meaning_consistent: This output is random. The saved one lies among our replications.
meaning_failed: The computed value does not bear out the published one.
meaning_changed: This output differs from the one that was saved in the notebook.
meaning_error: This cell did not run to its end.
meaning_blocked: This cell depends on an earlier one that failed.
meaning_stale: The text above quotes a number that the code no longer gives.

# Reasons that the pipeline records. One that is not listed here stays English.
reason_no_original: data/raw/ lacks {file}
reason_no_experiment: the experiment {name} is not in the pipeline
reason_no_run: the run {name} is not in the pipeline
reason_setting: "{setting} of {name} is {ours}, where the lecture has {theirs}"
reason_no_holdout: it needs its runs to hold out some rows
reason_parameters: params.yaml sets {changes}
reason_only_figure: It shows only a figure, which is for you to judge.
reason_only_object: It shows only an object that has no text.
reason_no_text: It has no stored text to compare with.
reason_unmatched: The text's {value} is in no output nearby.
reason_lost_figure: It no longer shows its figure.

# Data
stand_in: stand-in data
stand_in_for: "Stand-in data: {names}."
data_original: "Original data: {names}."
data_simulated: "Simulated, as in the lecture: {names}."
data_stand_in: "Small generated stand-ins, marked wherever they appear: {names}."
left_out: Left out with the current settings

# Errata
errata: Errata
erratum: Erratum {number}
about_errata: Where a lecture went wrong, what it did stands beside the correction. “As lectured” always means the lecture's own settings.
lectured: As lectured
corrected: Corrected
back_to: Back to “{title}”

# Figures
download: Download {name}
config_and_command: Config and command
config_and_source: Config and source
to_change:
  one: "To change this figure, set `{setting}` in `params.yaml` and run `dvc repro`. In a project with a commit, one command does both:"
  other: "To change these figures, set `{setting}` in `params.yaml` and run `dvc repro`. In a project with a commit, one command does both:"
keeps_settings: This figure keeps the lecture's settings, whatever `params.yaml` says.
run: "The run `{name}`:"
source: "Source: {names}"

# Scores
model: Model
baseline_classification: Majority class
baseline_regression: Training mean
scores_train:
  one: Scores on the {count} training row.
  other: Scores on the {count} training rows.
scores_test:
  one: Scores on the {count} held-out row.
  other: Scores on the {count} held-out rows.
means_over_classes: Precision, recall and F1 are means over the classes.
metric_accuracy: accuracy
metric_precision: precision
metric_recall: recall
metric_log_loss: log loss
metric_average_precision: average precision
metric_deviance: deviance
metric_cost: cost per row
metric_f1: F1
metric_roc_auc: ROC AUC
metric_rmse: RMSE
metric_mae: MAE
metric_r2: R²
confusion: Confusion matrix
confusion_of: Confusion matrix of {title}
confusion_train: "{matrix} on the training rows: a row for each true class, a column for each predicted one."
confusion_test: "{matrix} on the held-out rows: a row for each true class, a column for each predicted one."
true_class: True class

# Experiments that no lecture shows
experiments: Your experiments
comparison: Every suitable model on {name}
comparison_best: On {count} rows the highest-ranked model is {model}.
beats_baseline: At least one model beats the baseline.
beats_no_baseline: No model can be shown to beat the baseline.
see_comparison: The comparison's report has the scores, their intervals and the diagnostics.
run_summary: The model `{model}` on the dataset `{dataset}`, from {features}.
solver_stopped: "Its solver stopped with: {reasons}."
nothing_held_out: No rows were held out, so these scores flatter it; `data.holdout` sets some aside.
