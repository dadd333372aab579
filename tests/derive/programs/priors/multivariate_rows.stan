data {
  int<lower=1> K;
  int<lower=1> J;
}
parameters {
  vector[J] alpha;
  vector<lower=0>[J] tau;
  cholesky_factor_corr[J] R;
  array[K] vector[J] m;
}
model {
  alpha ~ normal(0, 2);  // prior
  tau ~ lognormal(0, 1);  // prior
  R ~ lkj_corr_cholesky(2);  // prior
  m ~ multi_normal_cholesky(alpha, diag_pre_multiply(1 + tau, R));
}
