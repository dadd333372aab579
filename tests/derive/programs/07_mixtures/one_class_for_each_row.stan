// outcomes: Ya 2
// check: units
data {
  int<lower=1> K;
  int<lower=1> J;
  array[J, K] real Ya;
}
parameters {
  real a;
  real<lower=0> s;
  real<lower=0, upper=1> p;
  vector[K] beta;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  beta ~ normal(0, 1);  // prior
  for (j in 1:J) target += log_mix(p, normal_lpdf(Ya[j] | a - 1, s), normal_lpdf(Ya[j] | beta + 1, 1));
}
