// outcomes: pick 5
data {
  int<lower=0> N;
  int<lower=1> K;
  array[N] int<lower=1, upper=K> pick;
}
parameters {
  simplex[K] theta;
}
model {
  pick ~ categorical(theta);
}
