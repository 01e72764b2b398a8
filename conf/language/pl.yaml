# Polish. en.yaml explains the format.

contents: Spis treści
skip: Przejdź do treści
read: Czytaj
slides: Slajdy
notebook: Notatnik
notebook_with_files: Notatnik z plikami
lecture: Wykład
references: Bibliografia
credit: Źródła
results: Wyniki
table: Tabela
and: i
no_lecture: Nie ma jeszcze żadnego wykładu. Dodaje go polecenie `chalklab new NAZWA`.

# Slides
slides_of: "{title}: slajdy"
slides_need_script: Slajdy wymagają JavaScriptu. Książka go nie wymaga.
topics: Tematy
previous_slide: Poprzedni slajd
next_slide: Następny slajd
keys: "Spacja lub pilot: dalej · ← →: z pominięciem klatek · numer i Enter: wybrany slajd · T: tematy · O: przegląd · S: widok prezentera · F: pełny ekran · B: wygaszenie"
lines_left_out:
  one: … jeszcze {count} wiersz w książce …
  few: … jeszcze {count} wiersze w książce …
  other: … jeszcze {count} wierszy w książce …

# Notebooks
cell: Komórka {number}
code: Kod
output: Wynik
output_picture: Rysunek utworzony przez komórkę
interactive_output: Ten wynik jest interaktywny. Aby go zobaczyć, otwórz notatnik.
code_prompt: TUTAJ WPISZ SWÓJ KOD
text_prompt: TUTAJ WPISZ SWOJĄ ODPOWIEDŹ

# What was checked
claims_held:
  one: Sprawdzono i potwierdzono {count} wynik.
  few: Sprawdzono i potwierdzono {count} wyniki.
  other: Sprawdzono i potwierdzono {count} wyników.
claims_differing:
  one: Wiadomo, że {count} wynik różni się od naszego.
  few: Wiadomo, że {count} wyniki różnią się od naszych.
  other: Wiadomo, że {count} wyników różni się od naszych.
claims_unchecked:
  one: "{count} wynik nie został sprawdzony."
  few: "{count} wyniki nie zostały sprawdzone."
  other: "{count} wyników nie zostało sprawdzonych."
claims_failed:
  one: "{count} wynik się nie potwierdził."
  few: "{count} wyniki się nie potwierdziły."
  other: "{count} wyników się nie potwierdziło."
nothing_else_checked: Innych liczb nie sprawdzano.
nothing_checked: Żadnej z podanych tu liczb nie porównano ze źródłem.
part_of: "{part} z {whole}"
facts_reproduced: wyniki odtworzone
facts_consistent: losowe, zgodne z naszymi powtórzeniami
facts_not_reproduced: znane rozbieżności
facts_not_checked: niesprawdzone
facts_failed: niepotwierdzone
unchecked_because:
  one: "{count} wynik: {reason}."
  few: "{count} wyniki: {reason}."
  other: "{count} wyników: {reason}."
fetch_originals: "Pobierz oryginalne dane i uruchom potok ponownie:"
see_claims: Zobacz sprawdzane wyniki.

# Claims
claims: Sprawdzane wyniki
claim: Wynik
status: Stan
published: Opublikowano
computed: Obliczono
claims_caption: Każda opublikowana wartość obok naszej.
about_reproduced: Wartość jest odtworzona, gdy nasza zgadza się z nią do ostatniej podanej cyfry albo w granicach tolerancji z pliku `claims.yaml`.
about_consistent: Wartość z danych losowanych bez ustalonego ziarna jest zgodna, gdy leży w środkowym przedziale naszych powtórzeń.
about_not_reproduced: O wartości nieodtworzonej wiadomo, że się różni, a potok sprawdza w jej miejsce naszą.
about_notebooks: W notatniku sprawdzane są zapisane w nim wyniki komórek. Notatnik uruchomiono ponownie, a liczby w każdym wyniku porównano z zapisanymi. Strony pokazują nowe wyniki.
values:
  one: "{count} wartość"
  other: "{count} wartości"
replications: "powtórzenia: od {low} do {high}"
difference: "Zapisano: `{stored}`. Teraz: `{today}`."
stale_number: W tekście jest `{stored}`. Kod zwraca `{today}`.
status_reproduced: odtworzony
status_consistent: zgodny
status_not_reproduced: nieodtworzony
status_not_checked: niesprawdzony
status_failed: niepotwierdzony
status_changed: zmieniony
status_error: błąd
status_blocked: zablokowany
status_stale: nieaktualny
meaning_consistent: Ten wynik jest losowy. Zapisany mieści się wśród naszych powtórzeń.
meaning_failed: Obliczona wartość nie potwierdza opublikowanej.
meaning_changed: Ten wynik różni się od zapisanego w notatniku.
meaning_error: Ta komórka nie wykonała się do końca.
meaning_blocked: Ta komórka zależy od wcześniejszej, w której wystąpił błąd.
meaning_stale: Powyższy tekst podaje liczbę, której kod już nie zwraca.

# Reasons that the pipeline records
reason_no_original: w data/raw/ brakuje {file}
reason_no_experiment: eksperymentu {name} nie ma w potoku
reason_no_run: przebiegu {name} nie ma w potoku
reason_setting: "{setting} w {name} ma wartość {ours}, a w wykładzie {theirs}"
reason_no_holdout: potrzebny jest zbiór testowy
reason_parameters: params.yaml zmienia parametry ({changes})
reason_only_figure: Komórka pokazuje tylko rysunek, który trzeba ocenić samodzielnie.
reason_only_object: Komórka pokazuje tylko obiekt bez tekstu.
reason_no_text: Komórka nie ma zapisanego tekstu do porównania.
reason_unmatched: Liczby {value} z tekstu nie ma w żadnym pobliskim wyniku.
reason_lost_figure: Komórka nie pokazuje już swojego rysunku.

# Data
stand_in: dane zastępcze
stand_in_for: "Dane zastępcze: {names}."
data_original: "Dane oryginalne: {names}."
data_simulated: "Dane symulowane, tak jak w wykładzie: {names}."
data_stand_in: "Małe wygenerowane dane zastępcze, wszędzie oznaczone: {names}."
left_out: Pominięto przy bieżących ustawieniach

# Errata
errata: Errata
erratum: Poprawka {number}
about_errata: Tam, gdzie wykład zawiera błąd, jego wersja stoi obok poprawionej. „Jak w wykładzie” zawsze oznacza ustawienia samego wykładu.
lectured: Jak w wykładzie
corrected: Po poprawce
back_to: Wróć do wykładu „{title}”

# Figures
download: Pobierz {name}
config_and_command: Konfiguracja i polecenie
config_and_source: Konfiguracja i źródło
to_change:
  one: "Aby zmienić ten rysunek, ustaw `{setting}` w `params.yaml` i uruchom `dvc repro`. W projekcie, który ma już commit, wystarczy jedno polecenie:"
  other: "Aby zmienić te rysunki, ustaw `{setting}` w `params.yaml` i uruchom `dvc repro`. W projekcie, który ma już commit, wystarczy jedno polecenie:"
keeps_settings: Ten rysunek zachowuje ustawienia wykładu niezależnie od `params.yaml`.
run: "Przebieg `{name}`:"
source: "Źródło: {names}"

# Scores
model: Model
baseline_classification: Klasa większościowa
baseline_regression: Średnia ze zbioru uczącego
scores_train:
  one: Wyniki na {count} wierszu zbioru uczącego.
  other: Wyniki na {count} wierszach zbioru uczącego.
scores_test:
  one: Wyniki na {count} wierszu zbioru testowego.
  other: Wyniki na {count} wierszach zbioru testowego.
means_over_classes: Precyzja, czułość i F1 to średnie po klasach.
metric_accuracy: dokładność
metric_precision: precyzja
metric_recall: czułość
metric_log_loss: strata logarytmiczna
metric_average_precision: średnia precyzja
metric_deviance: dewiancja
metric_cost: koszt na wiersz
metric_f1: F1
metric_roc_auc: ROC AUC
metric_rmse: RMSE
metric_mae: MAE
metric_r2: R²
confusion: Macierz pomyłek
confusion_of: Macierz pomyłek ({title})
confusion_train: "{matrix} na zbiorze uczącym: wiersze to klasy prawdziwe, a kolumny przewidziane."
confusion_test: "{matrix} na zbiorze testowym: wiersze to klasy prawdziwe, a kolumny przewidziane."
true_class: Prawdziwa klasa

# Experiments that no lecture shows
experiments: Twoje eksperymenty
comparison: Wszystkie odpowiednie modele na zbiorze {name}
comparison_best: Na {count} wierszach najwyżej oceniony model to {model}.
beats_baseline: Co najmniej jeden model jest lepszy od bazowego.
beats_no_baseline: O żadnym modelu nie da się wykazać, że jest lepszy od bazowego.
see_comparison: Raport z porównania zawiera wyniki, ich przedziały ufności i diagnostykę.
run_summary: "Model `{model}` na zbiorze `{dataset}`, z cechami: {features}."
solver_stopped: "Powód zatrzymania optymalizacji: {reasons}."
nothing_held_out: Nie wydzielono zbioru testowego, więc te wyniki są zbyt optymistyczne; wydziela go `data.holdout`.
