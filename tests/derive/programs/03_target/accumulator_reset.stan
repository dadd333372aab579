// outcomes: y 1
// check: units
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  real lp = 0;
  for (i in 1:3) lp += normal_lpdf(y[i] | a, s);
  lp = 0;
  for (i in 4:5) lp += normal_lpdf(y[i] | b, s);
  target += lp;  // no log_lik: one joint term; no replicates: hand
}
