// outcomes: t 5
// data: {"prior_only": 0}
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector<lower=0>[N] t;
  int prior_only;
}
parameters {
  vector[K] beta;
  real Intercept;
  real<lower=0> shape;
}
transformed parameters {
  real lprior = 0;
  lprior += student_t_lpdf(Intercept | 3, 0, 2.5);
  lprior += gamma_lpdf(shape | 0.01, 0.01);
}
model {
  beta ~ normal(0, 1);  // prior
  if (!prior_only) {
    vector[N] mu = rep_vector(0.0, N);
    mu += Intercept + X * beta;
    mu = exp(mu);
    target += gamma_lpdf(t | shape + 1, shape ./ mu);
  }
  target += lprior;
}
