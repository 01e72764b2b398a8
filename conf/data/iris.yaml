source: {builtin: iris}
kind: numbers
target: species
units: {sepal length: cm, sepal width: cm, petal length: cm, petal width: cm}
guards: false  # the lecture uses every row and column as it is
