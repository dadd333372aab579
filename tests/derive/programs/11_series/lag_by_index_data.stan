// outcomes: y 3
// check: series
// data: {"later": [2, 5, 1], "earlier": [4, 2, 3]}
data {
  int<lower=0> N;
  int<lower=1> K;
  vector[N] y;
  array[K] int later;
  array[K] int earlier;
}
parameters {
  real<lower=0> s;
}
model {
  s ~ exponential(1);  // prior
  y[later] ~ normal(0.9 * y[earlier], s);
}
