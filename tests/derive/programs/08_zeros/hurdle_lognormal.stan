// outcomes: t 5
// check: units
// data: {"t": [0.0, 2.1, 0.0, 1.3, 1.8]}
// replicates: unchecked
data {
  int<lower=0> N;
  vector[N] x;
  vector<lower=0>[N] t;
}
parameters {
  real a;
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 1:N) {
    if (t[i] == 0) target += bernoulli_lpmf(1 | p);
    else target += bernoulli_lpmf(0 | p) + lognormal_lpdf(t[i] | a + x[i], s);
  }
}
