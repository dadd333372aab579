// outcomes: Y 2
// check: units
data {
  int<lower=1> K;
  int<lower=1> J;
  matrix[J, K] Y;
}
parameters {
  real<lower=0> s;
  real<lower=0, upper=1> p;
  vector[K] beta;
}
model {
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  beta ~ normal(0, 1);  // prior
  for (j in 1:J) Y[j] ~ multi_student_t(5, beta' * j, add_diag(rep_matrix(p, K, K), s));
}
