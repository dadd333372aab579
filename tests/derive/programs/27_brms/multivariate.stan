// outcomes: Y 5
// check: units
data {
  int<lower=0> N;
  int<lower=1> J;
  vector[N] x;
  vector[N] y;
  vector<lower=0>[N] t;
}
transformed data {
  array[N] vector[2] Y;
  for (n in 1:N) {
    Y[n] = transpose([y[n], t[n]]);
  }
}
parameters {
  real a;
  real b;
  vector<lower=0>[J] tau;
  cholesky_factor_corr[J] R;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  tau ~ lognormal(0, 1);  // prior
  R ~ lkj_corr_cholesky(2);  // prior
  array[N] vector[2] Mu;
  matrix[2, 2] LSigma = diag_pre_multiply(tau, R);
  for (n in 1:N) {
    Mu[n] = transpose([a + x[n], b]);
  }
  target += multi_normal_cholesky_lpdf(Y | Mu, LSigma);
}
