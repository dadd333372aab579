// outcomes: t 5
functions {
  real gamma_mean_lpdf(vector y, vector mu, real shape) {
    return gamma_lpdf(y | shape, shape ./ mu);
  }
}
data {
  int<lower=0> N;
  vector[N] x;
  vector<lower=0>[N] t;
}
parameters {
  real b;
  real<lower=0> phi;
}
model {
  b ~ normal(0.5, 2);  // prior
  phi ~ gamma(3, 2);  // prior
  t ~ gamma_mean(exp(b * x), 1 + phi);
}
