// Correlated intercepts and slopes for each animal, centred.
data {
  int<lower=0> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> animal;
  vector[N] week;
  vector[N] weight;
}
parameters {
  vector[2] mu;
  vector<lower=0>[2] tau;
  cholesky_factor_corr[2] L;
  array[J] vector[2] b;
  real<lower=0> sigma;
}
model {
  mu ~ normal(0, 50);
  tau ~ normal(0, 10);
  L ~ lkj_corr_cholesky(2);
  sigma ~ normal(0, 5);
  b ~ multi_normal_cholesky(mu, diag_pre_multiply(tau, L));
  for (n in 1:N) {
    weight[n] ~ normal(b[animal[n], 1] + b[animal[n], 2] * week[n], sigma);
  }
}
