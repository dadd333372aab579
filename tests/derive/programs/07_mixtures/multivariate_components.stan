// outcomes: V 4
// check: units
data {
  int<lower=1> J;
  int<lower=0> M;
  array[M] vector[J] V;
}
parameters {
  real<lower=0, upper=1> p;
  vector[J] alpha;
  vector<lower=0>[J] tau;
  cholesky_factor_corr[J] R;
}
model {
  p ~ beta(2, 3);  // prior
  alpha ~ normal(0, 2);  // prior
  tau ~ lognormal(0, 1);  // prior
  R ~ lkj_corr_cholesky(2);  // prior
  for (i in 1:M) target += log_mix(p, multi_normal_cholesky_lpdf(V[i] | alpha, R), multi_normal_lpdf(V[i] | alpha + 2, diag_matrix(tau)));
}
