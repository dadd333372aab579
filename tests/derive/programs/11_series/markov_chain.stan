// outcomes: pick 4
// check: series
data {
  int<lower=0> N;
  int<lower=1> K;
  array[N] int<lower=1, upper=K> pick;
}
parameters {
  vector[K] beta;
}
model {
  beta ~ normal(0, 1);  // prior
  for (i in 2:N) pick[i] ~ categorical_logit(beta * (2 * pick[i - 1] - 4));
}
