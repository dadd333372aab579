// outcomes: y 5
// check: units
// replicates with: {"w": [1, 1, 1, 1, 1]}
data {
  int<lower=0> N;
  vector<lower=0>[N] w;
  vector[N] y;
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
  for (i in 1:N) target += w[i] * log_mix(p, normal_lpdf(y[i] | -2, s), normal_lpdf(y[i] | 1 + a, 1));
}
