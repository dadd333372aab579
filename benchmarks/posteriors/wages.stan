// A linear regression on raw predictors, one of them also squared.
data {
  int<lower=0> N;
  vector[N] schooling;
  vector[N] experience;
  vector[N] urban;
  vector[N] log_wage;
}
parameters {
  vector[5] beta;
  real<lower=0> sigma;
}
model {
  beta ~ normal(0, 5);
  sigma ~ exponential(1);
  log_wage ~ normal(beta[1] + beta[2] * schooling + beta[3] * experience
                    + beta[4] * square(experience) + beta[5] * urban, sigma);
}
