// outcomes: Ya 6
data {
  int<lower=1> K;
  int<lower=1> J;
  array[J, K] real Ya;
}
parameters {
  real<lower=0> s;
  vector[K] beta;
  vector[J] alpha;
}
model {
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  alpha ~ normal(0, 2);  // prior
  to_array_1d(Ya) ~ normal(to_vector((alpha * beta')'), s);
}
