// outcomes: pick 5
data {
  int<lower=0> N;
  int<lower=1> K;
  vector[N] x;
  array[N] int<lower=1, upper=K> pick;
}
parameters {
  vector[K] beta;
}
model {
  beta ~ normal(0, 1);  // prior
  for (i in 1:N) pick[i] ~ categorical_logit(beta * x[i]);
}
