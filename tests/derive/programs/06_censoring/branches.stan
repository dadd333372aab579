// outcomes: t 5
// check: units
// replicates with: {"cens": [0, 0, 0, 0, 0]}
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int cens;
  vector<lower=0>[N] t;
}
parameters {
  real b;
  real<lower=0> phi;
}
model {
  b ~ normal(0.5, 2);  // prior
  phi ~ gamma(3, 2);  // prior
  for (i in 1:N) {
    if (cens[i]) target += weibull_lccdf(t[i] | phi, exp(b * x[i]));
    else t[i] ~ weibull(phi, exp(b * x[i]));
  }
}
