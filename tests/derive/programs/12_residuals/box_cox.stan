// outcomes: t 5
// check: units
// observed: t
data {
  int<lower=0> N;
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
    (t[i] ^ p - 1) / p ~ normal(a, s);  // no replicates: hand
    target += (p - 1) * log(t[i]);
  }
}
