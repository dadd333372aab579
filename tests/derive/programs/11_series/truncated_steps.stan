// outcomes: t 4
// check: series
data {
  int<lower=0> N;
  vector<lower=0>[N] t;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  for (i in 2:N) t[i] ~ normal(t[i - 1] + a, s) T[0, ];
}
