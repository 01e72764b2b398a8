# Czech. en.yaml explains the format.

contents: Obsah
skip: Přejít na obsah
read: Číst
slides: Snímky
notebook: Sešit
notebook_with_files: Sešit se soubory
lecture: Přednáška
references: Literatura
credit: Zdroje
results: Výsledky
table: Tabulka
and: a
no_lecture: Zatím tu není žádná přednáška. Přidá ji příkaz `chalklab new NAZEV`.

# Slides
slides_of: "{title}: snímky"
slides_need_script: Snímky potřebují JavaScript. Kniha ho nepotřebuje.
topics: Témata
previous_slide: Předchozí snímek
next_slide: Další snímek
keys: "Mezerník nebo ovladač: dál · ← →: bez kroků posuvníku · číslo a Enter: daný snímek · T: témata · O: přehled · S: zobrazení přednášejícího · F: celá obrazovka · B: zatmění"
lines_left_out:
  one: … ještě {count} řádek v knize …
  few: … ještě {count} řádky v knize …
  other: … ještě {count} řádků v knize …

# Notebooks
cell: Buňka {number}
code: Kód
output: Výstup
output_picture: Obrázek, který buňka vykreslila
interactive_output: Tento výstup je interaktivní. Uvidíte ho po otevření sešitu.
code_prompt: SEM NAPIŠTE SVŮJ KÓD
text_prompt: SEM NAPIŠTE SVOU ODPOVĚĎ

# What was checked
claims_held:
  one: "{count} výsledek byl ověřen a platí."
  few: "{count} výsledky byly ověřeny a platí."
  other: "{count} výsledků bylo ověřeno a platí."
claims_differing:
  one: Je známo, že {count} výsledek se liší od našeho.
  few: Je známo, že {count} výsledky se liší od našich.
  other: Je známo, že {count} výsledků se liší od našich.
claims_unchecked:
  one: "{count} výsledek nebyl ověřován."
  few: "{count} výsledky nebyly ověřovány."
  other: "{count} výsledků nebylo ověřováno."
claims_failed:
  one: "{count} výsledek se nepotvrdil."
  few: "{count} výsledky se nepotvrdily."
  other: "{count} výsledků se nepotvrdilo."
nothing_else_checked: Ostatní čísla ověřována nebyla.
nothing_checked: Žádné zdejší číslo nebylo porovnáno se zdrojem.
part_of: "{part} z {whole}"
facts_reproduced: zopakované výsledky
facts_consistent: náhodné, ve shodě s našimi opakováními
facts_not_reproduced: známé rozdíly
facts_not_checked: neověřené
facts_failed: nepotvrzené
unchecked_because:
  one: "{count} výsledek: {reason}."
  few: "{count} výsledky: {reason}."
  other: "{count} výsledků: {reason}."
fetch_originals: "Stáhněte původní data a spusťte výpočet znovu:"
see_claims: Zobrazit ověřované výsledky.

# Claims
claims: Ověřované výsledky
claim: Výsledek
status: Stav
published: Publikováno
computed: Vypočteno
claims_caption: Každá publikovaná hodnota vedle naší.
about_reproduced: Hodnota je zopakovaná, pokud se s ní naše shoduje na všechny uvedené číslice, nebo v toleranci ze souboru `claims.yaml`.
about_consistent: Hodnota z náhodných dat bez pevného semínka je ve shodě, pokud leží ve středním rozpětí našich opakování.
about_not_reproduced: O nezopakované hodnotě je známo, že se liší, a výpočet místo ní ověřuje naši.
about_notebooks: V sešitu se ověřují výstupy, které v něm byly uloženy. Sešit byl spuštěn znovu a čísla v každém výstupu byla porovnána s uloženými. Stránky ukazují nové výstupy.
values:
  one: "{count} hodnota"
  few: "{count} hodnoty"
  other: "{count} hodnot"
replications: "opakování: {low} až {high}"
difference: "Uloženo: `{stored}`. Nyní: `{today}`."
stale_number: V textu stojí `{stored}`. Kód dává `{today}`.
status_reproduced: zopakováno
status_consistent: ve shodě
status_not_reproduced: nezopakováno
status_not_checked: neověřeno
status_failed: nepotvrzeno
status_changed: změněno
status_error: chyba
status_blocked: zablokováno
status_stale: zastaralé
meaning_consistent: Tento výstup je náhodný. Uložený leží mezi našimi opakováními.
meaning_failed: Vypočtená hodnota nepotvrzuje publikovanou.
meaning_changed: Tento výstup se liší od výstupu uloženého v sešitu.
meaning_error: Tato buňka nedoběhla do konce.
meaning_blocked: Tato buňka závisí na dřívější, která skončila chybou.
meaning_stale: Text výše uvádí číslo, které kód už nedává.

# Reasons that the pipeline records
reason_no_original: v data/raw/ chybí {file}
reason_no_experiment: experiment {name} není součástí výpočtu
reason_no_run: běh {name} není součástí výpočtu
reason_setting: "{setting} v {name} má hodnotu {ours}, kdežto v přednášce {theirs}"
reason_no_holdout: je potřeba testovací množina
reason_parameters: params.yaml mění parametry ({changes})
reason_only_figure: Buňka ukazuje jen obrázek, který je třeba posoudit pohledem.
reason_only_object: Buňka ukazuje jen objekt bez textu.
reason_no_text: Buňka nemá uložený text k porovnání.
reason_unmatched: Číslo {value} z textu není v žádném blízkém výstupu.
reason_lost_figure: Buňka už svůj obrázek neukazuje.

# Data
stand_in: náhradní data
stand_in_for: "Náhradní data: {names}."
data_original: "Původní data: {names}."
data_simulated: "Data simulovaná stejně jako v přednášce: {names}."
data_stand_in: "Malá vygenerovaná náhradní data, všude označená: {names}."
left_out: Při současném nastavení vynecháno

# Errata
errata: Opravy
erratum: Oprava {number}
about_errata: Kde přednáška chybovala, stojí její postup vedle opravy. „Podle přednášky“ vždy znamená nastavení samotné přednášky.
lectured: Podle přednášky
corrected: Po opravě
back_to: Zpět k přednášce „{title}“

# Figures
download: Stáhnout {name}
config_and_command: Konfigurace a příkaz
config_and_source: Konfigurace a zdroj
to_change:
  one: "Tento obrázek změníte tak, že nastavíte `{setting}` v `params.yaml` a spustíte `dvc repro`. V projektu, který už má commit, stačí jeden příkaz:"
  other: "Tyto obrázky změníte tak, že nastavíte `{setting}` v `params.yaml` a spustíte `dvc repro`. V projektu, který už má commit, stačí jeden příkaz:"
keeps_settings: Tento obrázek zachovává nastavení přednášky bez ohledu na `params.yaml`.
run: "Běh `{name}`:"
source: "Zdroj: {names}"

# Scores
model: Model
baseline_classification: Většinová třída
baseline_regression: Průměr trénovacích dat
scores_train:
  one: Výsledky na {count} trénovacím řádku.
  other: Výsledky na {count} trénovacích řádcích.
scores_test:
  one: Výsledky na {count} testovacím řádku.
  other: Výsledky na {count} testovacích řádcích.
means_over_classes: Přesnost, úplnost a F1 jsou průměry přes třídy.
metric_accuracy: správnost
metric_precision: přesnost
metric_recall: úplnost
metric_log_loss: logaritmická ztráta
metric_average_precision: průměrná přesnost
metric_deviance: deviance
metric_cost: náklady na řádek
metric_f1: F1
metric_roc_auc: ROC AUC
metric_rmse: RMSE
metric_mae: MAE
metric_r2: R²
confusion: Matice záměn
confusion_of: Matice záměn ({title})
confusion_train: "{matrix} na trénovacích datech: řádky jsou skutečné třídy, sloupce předpovězené."
confusion_test: "{matrix} na testovacích datech: řádky jsou skutečné třídy, sloupce předpovězené."
true_class: Skutečná třída

# Experiments that no lecture shows
experiments: Vaše experimenty
comparison: Všechny vhodné modely na datech {name}
comparison_best: Na {count} řádcích je nejlépe hodnoceným modelem {model}.
beats_baseline: Alespoň jeden model je lepší než základní.
beats_no_baseline: O žádném modelu nelze prokázat, že je lepší než základní.
see_comparison: Zpráva o porovnání obsahuje výsledky, jejich intervaly spolehlivosti a diagnostiku.
run_summary: "Model `{model}` na datech `{dataset}`, s příznaky: {features}."
solver_stopped: "Důvod ukončení optimalizace: {reasons}."
nothing_held_out: Nebyla vyčleněna testovací data, takže jsou tyto výsledky příliš optimistické; vyčlení je `data.holdout`.
