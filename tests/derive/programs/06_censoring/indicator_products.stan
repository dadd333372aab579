// outcomes: t 5
// check: units
// replicates with: {"cens": [0, 0, 0, 0, 0]}
data {
  int<lower=0> N;
  vector<lower=0>[N] w;
  array[N] int cens;
  vector<lower=0>[N] t;
}
parameters {
  real<lower=0> phi;
}
model {
  phi ~ gamma(3, 2);  // prior
  for (i in 1:N) target += (1 - cens[i]) * exponential_lpdf(t[i] | phi * w[i]) + cens[i] * exponential_lccdf(t[i] | phi * w[i]);
}
